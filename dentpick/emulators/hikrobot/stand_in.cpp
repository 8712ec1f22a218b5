// A stand-in for libMPSDK_PUBLIC_COMPAT.so, invented by dentpick. Each call is one line of JSON to the
// emulated controller, on loopback only. Back come lines of numbers: "R" for a reply and "S" for a status.
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <locale>
#include <mutex>
#include <sstream>
#include <thread>
#include <vector>

#include "MP_Public_API.h"

namespace {

constexpr Code NOT_CONNECTED = 0x20001, NO_REPLY = 0x20002, BAD_ARGUMENT = 0x30001;
constexpr std::chrono::seconds PATIENCE{4};
using Numbers = std::vector<double>;

void fill(Pose& pose, const double* n) {
  pose.dX = n[0], pose.dY = n[1], pose.dZ = n[2], pose.dRoll = n[3], pose.dPitch = n[4], pose.dYaw = n[5];
}

struct Client {
  int socket = -1;
  bool linked = false;
  std::thread reader;
  std::mutex calling, lock;
  std::condition_variable replied;
  Numbers reply;  // the result, then any values
  ST_HAR_SUBSCRIBE_MESSAGE_DATA subscription{};

  void publish(const Numbers& n) {
    ST_HAR_ROBOT_STATUS status{};  // its progress stays at 0, as a real arm's did
    status.nJntNum = 6;
    for (int i = 0; i < 6; ++i) status.dJnt[i] = n[i];
    fill(status.stBasePose, &n[6]);
    status.eServoStatus = n[12], status.eMovStatus = n[13], status.eEmergencyStatus = n[14];
    status.eControllerStatus = n[15], status.eSafetyGateStatus = n[16];
    ST_COMMON_CALLBACK_DATA message{};
    message.pData = &status, message.pUser = subscription.pUserData;
    if (subscription.fCallback) subscription.fCallback(&message);
  }

  void read() {
    FILE* stream = fdopen(fcntl(socket, F_DUPFD_CLOEXEC, 0), "r");
    for (char line[2048]; stream && fgets(line, sizeof line, stream);) {
      std::istringstream words(line + 1);
      words.imbue(std::locale::classic());
      Numbers numbers;
      for (double number; words >> number;) numbers.push_back(number);
      numbers.resize(17);
      std::lock_guard<std::mutex> held(lock);
      if (line[0] == 'S') publish(numbers);
      else reply = numbers, replied.notify_all();
    }
    if (stream) fclose(stream);
    std::lock_guard<std::mutex> held(lock);
    linked = false, replied.notify_all();
  }
};

Client& client(MP_HANDLE handle) { return *static_cast<Client*>(handle); }

Code ask(MP_HANDLE handle, const char* command, const Numbers& arguments = {}, Numbers* values = nullptr) {
  Client& c = client(handle);
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(17);
  text << "[\"" << command << '"';
  for (double argument : arguments) text << ',' << argument;
  const std::string line = text.str() + "]\n";
  std::lock_guard<std::mutex> alone(c.calling);
  std::unique_lock<std::mutex> held(c.lock);
  if (values) values->assign(6, 0);
  c.reply.clear();
  if (!c.linked || send(c.socket, line.data(), line.size(), MSG_NOSIGNAL) < 0) return NOT_CONNECTED;
  c.replied.wait_for(held, PATIENCE, [&] { return !c.reply.empty() || !c.linked; });
  if (c.reply.empty()) return c.linked = false, NO_REPLY;
  if (values) values->assign(c.reply.begin() + 1, c.reply.end());
  return static_cast<Code>(static_cast<int64_t>(c.reply[0]));
}

Code add(MP_HANDLE handle, const ST_MOTION_MOV_PARAM& move, bool linear) {
  const Motion& motion = move.stMotionParam;
  if (move.stMotionTarget.eTargetType != (linear ? E_MP_TARGET_POSE_EULER : E_MP_TARGET_POSE_JNT) ||
      motion.stCsSelect.nCsType != linear || motion.stCsSelect.nCsID != 0 || motion.nWorkPieceId != -1)
    return BAD_ARGUMENT;
  Numbers n{double(linear), double(move.nPathID), double(motion.nSpeedPercent), double(motion.nToolId)};
  n.insert(n.end(), move.stMotionTarget.szTargetPos, move.stMotionTarget.szTargetPos + 6);
  return ask(handle, "add_target", n);
}

}  // namespace

MP_HANDLE MP_CreateHandle() { return new Client; }

Code MP_DestroyHandle(MP_HANDLE handle) {
  MP_DisconnectRobot(handle);
  delete &client(handle);
  return E_MP_SUCCESS;
}

Code MP_ConnectRobotWithIP(MP_HANDLE handle, ST_ROBOT_CONNECT_INFO* info) {
  Client& c = client(handle);
  sockaddr_in address{};
  address.sin_family = AF_INET, address.sin_port = htons(info->stCtrlServerInfo.nPort);
  inet_pton(AF_INET, info->stCtrlServerInfo.szIpAddr, &address.sin_addr);
  if (address.sin_addr.s_addr != htonl(INADDR_LOOPBACK)) return NOT_CONNECTED;
  c.socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int yes = 1;
  setsockopt(c.socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  if (connect(c.socket, reinterpret_cast<sockaddr*>(&address), sizeof address)) return NOT_CONNECTED;
  c.linked = true;
  c.reader = std::thread(&Client::read, &c);
  return ask(handle, "greet");
}

Code MP_DisconnectRobot(MP_HANDLE handle) {
  Client& c = client(handle);
  shutdown(c.socket, SHUT_RDWR);
  if (c.reader.joinable()) c.reader.join();
  close(c.socket), c.socket = -1;
  return E_MP_SUCCESS;
}

Code MP_HAR_SubscribeMessage(MP_HANDLE handle, ST_HAR_SUBSCRIBE_MESSAGE_DATA* data) {
  if (data->stMessage.eMessageType != E_MP_HAR_ROBOT_STATUS_MSG_TYPE) return BAD_ARGUMENT;
  std::lock_guard<std::mutex> held(client(handle).lock);
  client(handle).subscription = *data;
  return E_MP_SUCCESS;
}

Code MP_HAR_UnsubscribeMessage(MP_HANDLE handle, Message*) {
  std::lock_guard<std::mutex> held(client(handle).lock);
  client(handle).subscription = {};
  return E_MP_SUCCESS;
}

Code MP_GetRobotWorkMode(MP_HANDLE handle, ST_ROBOT_WORK_MODE* mode) {
  Numbers values;
  const Code code = ask(handle, "get_mode", {}, &values);
  mode->eWorkMode = values[0] ? E_MP_WORKING_MODE_AUTO : STAND_IN_MANUAL;
  return code;
}

Code MP_SetRobotWorkMode(MP_HANDLE handle, ST_ROBOT_WORK_MODE* mode) {
  return ask(handle, "set_mode", {double(mode->eWorkMode == E_MP_WORKING_MODE_AUTO)});
}

Code MP_SwitchUser(MP_HANDLE handle, ST_USER_INFO* user) {
  Numbers bytes;
  for (const char* letter = user->szUserPwd; *letter; ++letter) bytes.push_back((unsigned char)*letter);
  return user->eUserType == E_MP_USER_PROGRAMMER ? ask(handle, "log_in", bytes) : BAD_ARGUMENT;
}

Code MP_GetActivateTool(MP_HANDLE handle, ST_TOOL_SIMPLE_INFO* tool) {
  Numbers values;
  const Code code = ask(handle, "get_active_tool", {}, &values);
  tool->nToolID = values[0];
  return code;
}

Code MP_HAR_GetToolInfo(MP_HANDLE handle, ST_TOOL_INDEX* index, ST_HAR_TOOL* tool) {
  Numbers values;
  const Code code = ask(handle, "get_tool", {double(index->nToolID)}, &values);
  fill(tool->stBody.stPoseE, values.data());
  return code;
}

Code MP_SetMotionUserCallback(MP_HANDLE, ST_MOTION_CALLBACK_DATA* data) {
  return data->eType == E_MP_CALLBACK_FUN_MOTION_STATE ? E_MP_SUCCESS : BAD_ARGUMENT;
}

Code MP_SetMotionRunMode(MP_HANDLE, ST_MOTION_MODE* mode) {
  return mode->eMode == E_MP_MOTION_EQUILIBRIUM_MODE ? E_MP_SUCCESS : BAD_ARGUMENT;
}

Code MP_AddMovjTarget(MP_HANDLE handle, ST_MOTION_MOV_PARAM* move) { return add(handle, *move, false); }
Code MP_AddMovlTarget(MP_HANDLE handle, ST_MOTION_MOV_PARAM* move) { return add(handle, *move, true); }
Code MP_RequestControlAccess(MP_HANDLE handle) { return ask(handle, "request_control"); }
Code MP_ReleaseControlAccess(MP_HANDLE handle) { return ask(handle, "release_control"); }
Code MP_EliminateAllAlarm(MP_HANDLE handle) { return ask(handle, "clear_alarms"); }
Code MP_SetMotorOn(MP_HANDLE handle) { return ask(handle, "set_motor", {1}); }
Code MP_SetMotorOff(MP_HANDLE handle) { return ask(handle, "set_motor", {0}); }
Code MP_EnterRealTimeMotionMode(MP_HANDLE handle) { return ask(handle, "set_motion_mode", {1}); }
Code MP_ExitRealTimeMotionMode(MP_HANDLE handle) { return ask(handle, "set_motion_mode", {0}); }
Code MP_ClearMotionTarget(MP_HANDLE handle) { return ask(handle, "clear_targets"); }
Code MP_StartRealTimeMotion(MP_HANDLE handle) { return ask(handle, "start"); }
Code MP_StopRealTimeMotion(MP_HANDLE handle) { return ask(handle, "stop"); }
